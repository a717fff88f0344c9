adapt:
  genes: genes.tsv  # relative expression times liver mass
  couples: couples.tsv
  shared_draws:  # both come from one pooled sample, and their small difference is VLDL cholesterol
  - [plasma_total_c, plasma_hdl_c]
  not_drawn:  # 1 by definition
    vldl_catabolic_rate: [0]
  group_sizes:  # 5 or 6 mice; plasma cholesterol was measured once, on their pooled plasma
    hepatic_tg: 5
    hepatic_ce: 5
    hepatic_fc: 5
    plasma_tg: 5
    plasma_ffa: 5
    vldl_tg_c_ratio: 5
    vldl_diameter: 5
    vldl_tg_production: 5
    vldl_catabolic_rate: 5
    dnl_fraction: 5
    hepatic_hdl_c_uptake: 5
  formulas:
    TG_cytosol: x4 + x6
    TG_ER: x5 + x7
    cytosol_share: TG_cytosol / y1
    TG_influx: FFA_uptake / 3 + p7 + p10 + TG_uptake_liver + TG_hydrolysis_liver
    TG_efflux: TG_catabolism + new_TG_catabolism + y10
    TG_imbalance: TG_influx - TG_efflux
    FFA_share: FFA_uptake / 3 / TG_influx
    lipogenesis_share: (p7 + p10) / TG_influx
    particle_share: TG_uptake_liver / TG_influx
    hydrolysis_share: TG_hydrolysis_liver / TG_influx
