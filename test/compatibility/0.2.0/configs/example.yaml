# yaml-language-server: $schema=../../config.schema.json
#
#   bobbin validate queues.yaml
#   helm upgrade bobbin ./helm -n bobbin-system --reuse-values --set-file configFile=queues.yaml
apiVersion: bobbin.io/v1
defaultQueue: adhoc
placement:
  # Pods in these namespaces need no annotation.
  - { namespace: "etl-*", queue: prod.etl }
queues:
  - name: prod
    capacity: 60%
    policy: fair
    queues:
      - { name: etl, weight: 2, maxDriverShare: 20% }
      - { name: ml, minUserLimitPercent: 25 }
  - { name: adhoc, capacity: 40%, max: 70% }
