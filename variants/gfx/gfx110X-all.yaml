gfx: ["gfx110X-all"]
gfx_label: ["gfx110x_all"]
gfx_isa: ["==11.0.0|==11.0.1|==11.0.2|==11.0.3"]
