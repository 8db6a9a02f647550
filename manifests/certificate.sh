#!/usr/bin/env bash
# Run after `kubectl apply -f bobbin.yaml`. Gives Bobbin a self-signed certificate for ten years, unless it has
# one, and tells the API server to trust it. Safe to run again. Needs kubectl and openssl.
set -euo pipefail

namespace=bobbin-system
secret=bobbin-webhook

if [[ -z $(kubectl -n $namespace get secret $secret --ignore-not-found -o name) ]]; then
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=bobbin-webhook \
    -addext "subjectAltName=DNS:bobbin-webhook.$namespace.svc" -keyout "$folder/tls.key" -out "$folder/tls.crt"
  kubectl -n $namespace create secret tls $secret --key "$folder/tls.key" --cert "$folder/tls.crt"
fi

certificate=$(kubectl -n $namespace get secret $secret -o 'jsonpath={.data.tls\.crt}')
for webhook in $(kubectl get mutatingwebhookconfiguration bobbin -o 'jsonpath={.webhooks[*].name}'); do
  kubectl patch mutatingwebhookconfiguration bobbin \
    -p "{\"webhooks\": [{\"name\": \"$webhook\", \"clientConfig\": {\"caBundle\": \"$certificate\"}}]}"
done
if [[ -n $(kubectl get apiservice v1.status.bobbin.io --ignore-not-found -o name) ]]; then
  kubectl patch apiservice v1.status.bobbin.io -p "{\"spec\": {\"caBundle\": \"$certificate\"}}"
fi
