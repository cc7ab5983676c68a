# A sweep as a KubeRay job:  kubectl apply -f sweeps/kuberay.yaml
# IMAGE stands for your own image with jaxmodels[cluster] installed. Copy the sweep file and its tables to the volume
# first. Only the head mounts it, and the run folder outlives the cluster: a retried job goes on from there.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: jaxmodels
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: jaxmodels
spec:
  entrypoint: jaxmodels sweep /data/many.toml --address auto --out /data/runs/many
  backoffLimit: 3
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    headGroupSpec:
      rayStartParams: {num-cpus: "0", disable-usage-stats: "true"}
      template:
        spec:
          containers:
            - name: head
              image: IMAGE
              resources:
                limits: {cpu: "2", memory: 8Gi}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: jaxmodels}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: IMAGE
                resources:
                  limits: {cpu: "8", memory: 12Gi}
