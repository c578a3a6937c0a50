gfx: ["gfx1101"]
gfx_label: ["gfx1101"]
gfx_isa: ["==11.0.1"]
