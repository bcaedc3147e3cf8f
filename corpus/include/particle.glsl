struct Particle { vec3 position; float life; vec3 velocity; uint color; };
