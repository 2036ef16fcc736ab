group: toy
task: [toy_sums, toy_order]
aggregate_metric_list:
  - {metric: acc, weight_by_size: true}
metadata: {version: 1}
