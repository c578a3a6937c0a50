gfx: ["gfx120X-all"]
gfx_label: ["gfx120x_all"]
gfx_isa: ["==12.0.0|==12.0.1"]
