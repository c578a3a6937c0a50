gfx: ["gfx94X-dcgpu"]
gfx_label: ["gfx94x_dcgpu"]
gfx_isa: ["==9.4.2"]
