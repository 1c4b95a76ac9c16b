format: 1
family: sql
scenarios:
  - name: sql-misread
    fault: {kind: misread_value}
    background: &one_of_each
      - {kind: misread_value}
      - {kind: ignored_rule}
      - {kind: stale_result}
      - {kind: wrong_input}
  - name: sql-ignored-rule
    fault: {kind: ignored_rule}
    background: *one_of_each
  - name: sql-stale-result
    fault: {kind: stale_result}
    background: *one_of_each
  - name: sql-wrong-input
    fault: {kind: wrong_input}
    background: *one_of_each
  - name: sql-lasting-misread
    fault: {kind: misread_value, persistent: true}
    background: *one_of_each
  - name: sql-lasting-stale-result
    fault: {kind: stale_result, persistent: true}
    background: *one_of_each
  - name: sql-lasting-ignored-rule
    splits: [hidden]
    fault: {kind: ignored_rule, persistent: true}
    background: *one_of_each
  - name: sql-lasting-wrong-input
    splits: [hidden]
    fault: {kind: wrong_input, persistent: true}
    background: *one_of_each
