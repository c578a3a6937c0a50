gfx: ["gfx950-dcgpu"]
gfx_label: ["gfx950_dcgpu"]
gfx_isa: ["==9.5.0"]
