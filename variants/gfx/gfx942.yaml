gfx: ["gfx942"]
gfx_label: ["gfx942"]
gfx_isa: ["==9.4.2"]
