# Prometheus rules for the output of lww.metrics(); see monitor.md.
groups:
  - name: lww_sink
    rules:
      - alert: LwwSinkFailed
        expr: lww_sink_state{state="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Sink {{ $labels.sink }} has failed, and waits for lww.resume."
      - alert: LwwSinkStuck
        expr: sum without (state) (lww_sink_state{state=~"starting|retrying"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Sink {{ $labels.sink }} is not running; see last_error in lww.status."
      - alert: LwwSinkDropsRecords
        expr: lww_sink_error == 1 and ignoring (state) lww_sink_state{state="running"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The source of sink {{ $labels.sink }} seems to have restarted its positions; see last_error in lww.status."
      - alert: LwwSinkSilent
        expr: time() - lww_sink_heartbeat_timestamp_seconds > 300
        labels: {severity: critical}
        annotations:
          summary: "The worker of sink {{ $labels.sink }} hangs, or its metrics are not being collected."
      - alert: LwwSinkBehind
        expr: lww_sink_lag_seconds > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} is more than five minutes behind."
      - alert: LwwSinkParkedRecords
        expr: lww_sink_parked_records > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} has records in lww.parked."
      - alert: LwwSinkGaps
        expr: lww_sink_buffered_records > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.sink }} has records that wait behind gaps; see lww.gaps."
