# The dungeon's server. Build it from the root of the repository:
#   docker build -f deploy/Dockerfile -t dungeon .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release -p clutch-examples --example dungeon --features agones

FROM debian:bookworm-slim
COPY --from=build /source/target/release/examples/dungeon /usr/local/bin/dungeon
USER 10001:10001
EXPOSE 7778/udp
# With no shell in between, the server itself gets SIGTERM.
ENTRYPOINT ["dungeon"]
CMD ["serve", "--address", "0.0.0.0:7778"]
