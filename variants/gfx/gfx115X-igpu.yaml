gfx: ["gfx115X-igpu"]
gfx_label: ["gfx115x_igpu"]
gfx_isa: ["==11.5.0|==11.5.1|==11.5.2|==11.5.3"]
