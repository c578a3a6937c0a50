gfx: ["gfx1150"]
gfx_label: ["gfx1150"]
gfx_isa: ["==11.5.0"]
