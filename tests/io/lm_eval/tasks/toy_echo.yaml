task: toy_echo
dataset_path: json
dataset_kwargs: {data_files: {test: tasks/echo.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: q
doc_to_target: gold
generation_kwargs: {until: ["."]}
metric_list:
  - {metric: exact_match, aggregation: mean, higher_is_better: true}
filter_list:
  - name: strict-match
    filter: [{function: regex, regex_pattern: "= (.*)"}, {function: take_first}]
  - name: flexible-extract
    filter: [{function: take_first}]
metadata: {version: 1}
