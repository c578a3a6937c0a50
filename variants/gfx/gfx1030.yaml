gfx: ["gfx1030"]
gfx_label: ["gfx1030"]
gfx_isa: ["==10.3.0"]
