gfx: ["gfx1200"]
gfx_label: ["gfx1200"]
gfx_isa: ["==12.0.0"]
