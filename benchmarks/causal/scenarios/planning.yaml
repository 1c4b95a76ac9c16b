format: 1
# Kinds that seldom fit or seldom break a task weigh more; those with a telling form weigh less.
scenarios:
  - fault: {kind: wrong_input}
  - fault: {kind: wrong_input, persistent: true}
  - fault: {kind: wrong_method}
    weight: 2
  - fault: {kind: wrong_method, persistent: true}
    weight: 2
  - fault: {kind: assumed_value}
    weight: 0.1
    hidden_on: [lookup]
  - fault: {kind: assumed_value, persistent: true}
    weight: 0.1
    hidden_on: [lookup]
  - fault: {kind: conflicting_write}
    weight: 12
    hidden_on: [sql, retail]
  - fault: {kind: conflicting_write, persistent: true}
    weight: 12
    hidden_on: [sql, retail]
