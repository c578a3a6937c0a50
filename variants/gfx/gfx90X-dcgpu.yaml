gfx: ["gfx90X-dcgpu"]
gfx_label: ["gfx90x_dcgpu"]
gfx_isa: ["==9.0.6|==9.0.8|==9.0.10"]
