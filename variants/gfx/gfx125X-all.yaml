gfx: ["gfx125X-all"]
gfx_label: ["gfx125x_all"]
gfx_isa: ["==12.5.0"]
