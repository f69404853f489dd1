package graphkit;

/** Prints the settings as the plugin reads them. */
final class ShowSettings {
    public static void main(String[] arguments) {
        Settings settings = Settings.load();
        System.out.println(settings.python());
        System.out.println(settings.maxWorkers());
        System.out.println(settings.maxNodes());
        System.out.println(settings.maxRelationships());
    }
}
