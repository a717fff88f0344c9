# The adipocyte core model and the group means that Lövfors et al. 2023 compiled (doi 10.1038/s41540-023-00282-9,
# CC BY 4.0). Each condition begins with its rest, so times include the column `rest` of conditions.tsv.
# The column `split` of measurements.tsv marks estimation data, test data, and anchors. Anchors are no
# measurements: they pin the scale and basal level of a curve that the paper normalises.
# For pyPESTO's RoadRunner importer, the tables are sorted by condition, a time that falls on an event is moved
# 1e-6 min later, and a time course whose SEM varies has an observable for each SEM, joined by `datasetId`.
# The other tables here serve the paper's exact cost, which PEtab cannot state (docs/adipocyte.md).
format_version: 1
parameter_file: parameters.tsv
problems:
- sbml_files: [model.xml]
  condition_files: [conditions.tsv]
  observable_files: [observables.tsv]
  measurement_files: [measurements.tsv]
