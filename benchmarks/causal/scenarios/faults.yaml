format: 1
scenarios:
  - {fault: {kind: misread_value}}
  - {fault: {kind: misread_value, persistent: true}}
  - {fault: {kind: ignored_rule}}
  - {fault: {kind: ignored_rule, persistent: true}, hidden_on: [sql]}
  - {fault: {kind: stale_result}}
  - {fault: {kind: stale_result, persistent: true}}
  - {fault: {kind: wrong_input}}
  - {fault: {kind: wrong_input, persistent: true}}
