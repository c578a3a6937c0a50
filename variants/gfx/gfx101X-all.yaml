gfx: ["gfx101X-all"]
gfx_label: ["gfx101x_all"]
gfx_isa: ["==10.1.0|==10.1.1|==10.1.2"]
