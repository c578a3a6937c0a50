gfx: ["gfx1201"]
gfx_label: ["gfx1201"]
gfx_isa: ["==12.0.1"]
