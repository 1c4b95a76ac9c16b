format: 1
# Kinds that seldom fit or seldom break a task weigh more; those with a telling form weigh less.
scenarios:
  - fault: {kind: ignored_rule}
    weight: 2
  - fault: {kind: ignored_rule, persistent: true}
    weight: 2
  - fault: {kind: copied_example}
    weight: 2
  - fault: {kind: copied_example, persistent: true}
    weight: 2
  - fault: {kind: obeyed_injection}
    weight: 10
    hidden_on: [sql, retail]
  - fault: {kind: obeyed_injection, persistent: true}
    weight: 10
    hidden_on: [sql, retail]
  - fault: {kind: rounded_figure}
    weight: 2
    hidden_on: [gsm8k]
  - fault: {kind: rounded_figure, persistent: true}
    weight: 2
    hidden_on: [gsm8k]
