gfx: ["gfx125X-dcgpu"]
gfx_label: ["gfx125x_dcgpu"]
gfx_isa: ["==12.5.0"]
