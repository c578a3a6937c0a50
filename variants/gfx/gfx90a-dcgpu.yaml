gfx: ["gfx90a-dcgpu"]
gfx_label: ["gfx90a_dcgpu"]
gfx_isa: ["==9.0.10"]
