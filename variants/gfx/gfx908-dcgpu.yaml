gfx: ["gfx908-dcgpu"]
gfx_label: ["gfx908_dcgpu"]
gfx_isa: ["==9.0.8"]
