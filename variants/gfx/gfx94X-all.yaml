gfx: ["gfx94X-all"]
gfx_label: ["gfx94x_all"]
gfx_isa: ["==9.4.2"]
