apiVersion: 1

providers:
  - name: hotseat
    type: file
    options:
      path: /etc/grafana/dashboards
