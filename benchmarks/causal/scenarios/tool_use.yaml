format: 1
# Kinds that seldom fit or seldom break a task weigh more; those with a telling form weigh less.
scenarios:
  - fault: {kind: stale_result}
    weight: 2
    hidden_on: [scheduling]
  - fault: {kind: stale_result, persistent: true}
    weight: 2
    hidden_on: [scheduling]
  - fault: {kind: dropped_argument}
  - fault: {kind: dropped_argument, persistent: true}
  - fault: {kind: tool_outage}
    weight: 0.6
  - fault: {kind: tool_outage, persistent: true}
    weight: 0.6
  - fault: {kind: repeated_write}
    weight: 2
  - fault: {kind: repeated_write, persistent: true}
    weight: 2
  - fault: {kind: lost_message}
  - fault: {kind: lost_message, persistent: true}
  - fault: {kind: late_message}
    weight: 16
    hidden_on: [scheduling, gsm8k]
  - fault: {kind: late_message, persistent: true}
    weight: 16
    hidden_on: [scheduling, gsm8k]
