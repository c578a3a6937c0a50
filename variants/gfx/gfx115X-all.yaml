gfx: ["gfx115X-all"]
gfx_label: ["gfx115x_all"]
gfx_isa: ["==11.5.0|==11.5.1|==11.5.2|==11.5.3"]
