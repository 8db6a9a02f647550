groups:
  - name: bobbin
    rules:
      - alert: BobbinNoLeader
        expr: absent(bobbin_leader == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No Bobbin replica leads, so no queued pod is scheduled.
      - alert: BobbinInvariantBreach
        expr: increase(bobbin_invariant_breaches_total[15m]) > 0 or bobbin_audit_drift > 0
        labels: { severity: critical }
        annotations:
          summary: The totals on {{ $labels.instance }} disagree with its pods. Keep its log, then restart it.
      - alert: BobbinQueueStarved
        expr: sum by (queue) (bobbin_queue_starved_pods) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Queue {{ $labels.queue }} is under its guarantee, with {{ $value }} waiting.
      - alert: BobbinBudgetLow
        expr: max by (queue, resource) (bobbin_queue_budget_used_hours / bobbin_queue_budget_hours) >= 0.8 < 1
        labels: { severity: info }
        annotations:
          summary: Queue {{ $labels.queue }} has used {{ $value | humanizePercentage }} of its budget of {{ $labels.resource }} hours.
      - alert: BobbinBudgetSpent
        expr: max by (queue, resource) (bobbin_queue_budget_used_hours / (bobbin_queue_budget_hours > 0)) >= 1
        labels: { severity: warning }
        annotations:
          summary: Queue {{ $labels.queue }} has spent its budget of {{ $labels.resource }} hours. bobbin queues shows when it renews.
      - alert: BobbinPodsCannotStart
        expr: sum(bobbin_pods_failing_to_start) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Pods hold room and cannot start ({{ $value }} now). bobbin apps shows them under FAILING.
      - alert: BobbinPodsOverdue
        expr: sum(bobbin_overdue_pods) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Pods hold room past their time limit ({{ $value }} now), so promised starts may be late. Look for Overdue Events.
      - alert: BobbinPodsOutstayWindow
        expr: sum by (window) (bobbin_window_outstaying_pods) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Window {{ $labels.window }} has started, and pods are still on its nodes ({{ $value }} now). bobbin windows lists them.
      - alert: BobbinUsageStale
        expr: >-
          sum(bobbin_nodes_unmeasured and on (instance) bobbin_leader == 1) / sum(bobbin_nodes and on (instance) bobbin_leader == 1) > 0.1
          and on () (max_over_time((bobbin_nodes - bobbin_nodes_unmeasured)[1d:5m]) > 0 or bobbin_queue_allocated{class="opportunistic"} > 0)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of nodes have no fresh usage sample, so their idle room is not lent. Check metrics-server."
      - alert: BobbinHistoryNotSaved
        expr: (sum(increase(bobbin_history_saves_total{result="failure"}[10m])) + sum(increase(bobbin_history_reads_total{result="failure"}[10m])) > 0) and sum(increase(bobbin_history_saves_total{result="success"}[10m])) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Bobbin cannot read or save its history, so a restart would lose recent use. The leader's log has the cause.
      - alert: BobbinConfigRejected
        expr: min(bobbin_config_last_reload_successful) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Bobbin refused its new config and runs on the last good one. A replica that restarts will not come back.
      - alert: BobbinSchedulerVersionSkew
        expr: max(bobbin_kube_scheduler_version_skew) > 1 or min(bobbin_kube_scheduler_version_skew) < 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Bobbin's kube-scheduler is newer than the API server, or over one minor version older. Run helm upgrade.
