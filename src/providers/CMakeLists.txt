# What all providers share. Each provider is a folder below, and a target of its own.
ebb_room(providers USES kube)
