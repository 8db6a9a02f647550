apiVersion: bobbin.io/v1
queues: [{ name: a }]
