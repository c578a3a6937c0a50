gfx: ["gfx1151"]
gfx_label: ["gfx1151"]
gfx_isa: ["==11.5.1"]
