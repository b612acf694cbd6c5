"""Codecs, QoS and node helpers. Only modules in a `ros/` folder import rclpy."""
