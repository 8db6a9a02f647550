apiVersion: v2
name: bobbin
description: Capacity queues, reservations, gangs and opportunistic pods for the stock kube-scheduler
type: application
version: 0.2.0
appVersion: 0.2.0
# Scheduling gates, match conditions and admission policies are all stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [scheduler, batch, queues]
