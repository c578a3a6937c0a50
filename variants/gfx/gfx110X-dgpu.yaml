gfx: ["gfx110X-dgpu"]
gfx_label: ["gfx110x_dgpu"]
gfx_isa: ["==11.0.0|==11.0.1|==11.0.2"]
