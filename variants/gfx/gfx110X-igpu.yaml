gfx: ["gfx110X-igpu"]
gfx_label: ["gfx110x_igpu"]
gfx_isa: ["==11.0.3"]
