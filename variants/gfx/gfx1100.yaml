gfx: ["gfx1100"]
gfx_label: ["gfx1100"]
gfx_isa: ["==11.0.0"]
