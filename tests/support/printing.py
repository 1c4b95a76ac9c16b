"""What an image prints when it is run."""


def output_of(client, image):
    # The SDK's `run` follows the log, and can miss the output of a container that ends at once.
    container = client.containers.run(image, network_mode="none", detach=True)
    try:
        container.wait()
        return container.logs().decode()
    finally:
        container.remove(force=True)
