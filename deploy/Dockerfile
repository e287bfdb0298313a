# From the project's root: docker build -f deploy/Dockerfile -t ebb:0.1.0 .
# This file has never been built: the project's own machines have no container runtime.

FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/install-packages.sh scripts/packages.txt scripts/
RUN scripts/install-packages.sh build
COPY . .
RUN make install PREFIX=/out && deploy/runtime-packages.sh /out/bin/ebb >/out/packages

FROM debian:12-slim
COPY --from=build /out/packages /tmp/packages
RUN apt-get update \
 && xargs apt-get install -y --no-install-recommends ca-certificates tzdata </tmp/packages \
 && rm -rf /var/lib/apt/lists/* /tmp/packages
COPY --from=build /out/bin/ebb /usr/local/bin/ebb
# cluster-autoscaler's Deployments start /cluster-autoscaler or ./cluster-autoscaler, and Draino's
# start /draino.
RUN ln -s /usr/local/bin/ebb /cluster-autoscaler && ln -s /usr/local/bin/ebb /draino
WORKDIR /
USER 65532:65532
EXPOSE 8085
# No entry point, as in its image: some Deployments name the program in `args`.
CMD ["/cluster-autoscaler"]
