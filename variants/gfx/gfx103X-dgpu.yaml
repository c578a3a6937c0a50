gfx: ["gfx103X-dgpu"]
gfx_label: ["gfx103x_dgpu"]
gfx_isa: ["==10.3.0|==10.3.1|==10.3.2|==10.3.4"]
