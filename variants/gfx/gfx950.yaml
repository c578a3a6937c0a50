gfx: ["gfx950"]
gfx_label: ["gfx950"]
gfx_isa: ["==9.5.0"]
