format: 1
# Kinds that seldom fit or seldom break a task weigh more; those with a telling form weigh less.
scenarios:
  - fault: {kind: misread_value}
  - fault: {kind: misread_value, persistent: true}
  - fault: {kind: wrong_field}
    weight: 6
  - fault: {kind: wrong_field, persistent: true}
    weight: 6
  - fault: {kind: stale_message}
    weight: 8
    hidden_on: [lookup, retail]
  - fault: {kind: stale_message, persistent: true}
    weight: 8
    hidden_on: [lookup, retail]
  - fault: {kind: duplicated_message}
    weight: 20
    hidden_on: [sql]
  - fault: {kind: duplicated_message, persistent: true}
    weight: 20
    hidden_on: [sql]
