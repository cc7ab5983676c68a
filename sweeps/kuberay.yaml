# A sweep as a job of KubeRay 1.6 or later:
#
#   kubectl apply -f sweeps/kuberay_volume.yaml    # once; then copy the sweep file and its tables to that volume
#   kubectl apply -f sweeps/kuberay.yaml
#
# IMAGE stands for your own image, with this project and its cluster extra installed. Only the head mounts the volume.
# The run folder outlives the job, even after `kubectl delete -f` of this file, and a retried job goes on from there.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: jaxmodels
spec:
  entrypoint: jaxmodels sweep /data/many.toml --address auto --out /data/runs/many
  backoffLimit: 3
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"  # that of IMAGE
    authOptions: {mode: token}  # KubeRay makes a token, and gives it to every pod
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
