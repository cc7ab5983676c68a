# Where kuberay.yaml keeps its tables and results. Deleting this deletes them.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: jaxmodels
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
