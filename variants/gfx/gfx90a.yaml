gfx: ["gfx90a"]
gfx_label: ["gfx90a"]
gfx_isa: ["==9.0.10"]
