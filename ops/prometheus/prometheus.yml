global:
  # A show can sell out in a minute. Grafana's data source names the same interval.
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts look for this job name. List each instance, not the load balancer.
  - job_name: hotseat
    static_configs:
      - targets: ["hotseat:9464"]
