#version 450

layout(binding = 0) uniform Scene {
    mat4 projection;
    mat4 view;
    vec4 light;
} scene;
layout(binding = 1) uniform sampler2D albedo;

layout(location = 0) in vec3 seen_position;
layout(location = 1) in vec3 seen_normal;
layout(location = 2) in vec2 texture_coords;

layout(location = 0) out vec4 colour;

// A point light, by Blinn and Phong.
void main() {
    vec3 normal = normalize(seen_normal);
    vec3 to_light = normalize(scene.light.xyz - seen_position);
    vec3 halfway = normalize(to_light - normalize(seen_position));
    float diffuse = max(dot(normal, to_light), 0);
    float specular = pow(max(dot(normal, halfway), 0), 32);
    vec3 surface = texture(albedo, texture_coords).rgb;
    colour = vec4(surface * (0.15 + 0.85 * diffuse) + 0.4 * specular, 1);
}
